// Pages give times in UTC. This rewrites them in the reader's zone, and counts deadlines down.
(() => {
  const parts = {
    day: "numeric", month: "short", year: "numeric",
    hour: "2-digit", minute: "2-digit", timeZoneName: "short",
  };
  const toMinutes = new Intl.DateTimeFormat("en-GB", parts);
  const toSeconds = new Intl.DateTimeFormat("en-GB", { ...parts, second: "2-digit" });
  const units = [["day", 86400], ["hour", 3600], ["minute", 60], ["second", 1]];
  const script = document.currentScript.src;
  // The site's clock decides a deadline, and the reader's may be wrong.
  let clockError = null;

  function showLocalTimes() {
    for (const time of document.querySelectorAll("time[datetime]:not([title])")) {
      const when = new Date(time.dateTime);
      if (Number.isNaN(when.getTime())) continue;
      const hasSeconds = /:\d\d:\d\d UTC$/.test(time.textContent);
      time.title = time.textContent;
      time.textContent = (hasSeconds ? toSeconds : toMinutes).format(when);
    }
  }

  async function readSiteClock() {
    clockError = 0;
    const reply = await fetch(script, { method: "HEAD", cache: "no-store" }).catch(() => null);
    clockError = Date.now() - Date.parse(reply?.headers.get("Date")) || 0;
    // The header has whole seconds only.
    if (Math.abs(clockError) < 2000) clockError = 0;
  }

  function spellTimeLeft(seconds) {
    const first = units.findIndex(([, length]) => seconds >= length);
    if (first < 0) return "passed";
    const words = units.slice(first, first + 2).flatMap(([name, length]) => {
      const count = Math.floor(seconds / length);
      seconds %= length;
      return count ? [`${count} ${name}${count === 1 ? "" : "s"}`] : [];
    });
    return `${words.join(", ")} left`;
  }

  function countDown() {
    for (const timer of document.querySelectorAll("[data-until]")) {
      if (clockError === null) readSiteClock();
      const left = Date.parse(timer.dataset.until) - Date.now() + clockError;
      const text = `· ${spellTimeLeft(Math.ceil(left / 1000))}`;
      if (timer.textContent !== text) timer.textContent = text;
    }
  }

  function update() {
    showLocalTimes();
    countDown();
  }

  update();
  new MutationObserver(update).observe(document.body, { childList: true, subtree: true });
  setInterval(countDown, 1000);
})();
