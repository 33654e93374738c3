// Keeps #live up to date. The page asks for itself with the stamp of what it shows, and gets an
// empty reply while that is current. A newer page is patched in node by node, so that scrolling,
// focus, open details and choices in forms stay as the reader left them.
(() => {
  const live = document.querySelector("#live[data-stamp]");
  const PAUSE = 3000, LONGEST_PAUSE = 60000;
  let pause = PAUSE, timer, isAsking = false;

  const kindOf = (node) => `${node.nodeName}#${node.id ?? ""}`;

  // An element with an id is never given up for the sake of one without.
  function findMatch(first, fresh, wantedIds) {
    for (let node = first; node; node = node.nextSibling) {
      if (kindOf(node) === kindOf(fresh)) return node;
      if (fresh.nodeType !== Node.ELEMENT_NODE || wantedIds.has(node.id)) return null;
    }
    return null;
  }

  function patchChildren(parent, freshParent) {
    const wantedIds = new Set([...freshParent.children].map((each) => each.id).filter(Boolean));
    let next = parent.firstChild;
    const removeUpTo = (end) => {
      while (next !== end) {
        const gone = next;
        next = next.nextSibling;
        gone.remove();
      }
    };
    for (const fresh of [...freshParent.childNodes]) {
      const match = findMatch(next, fresh, wantedIds);
      wantedIds.delete(fresh.id);
      if (match) {
        removeUpTo(match);
        next = match.nextSibling;
        patch(match, fresh);
      } else {
        parent.insertBefore(fresh, next);
      }
    }
    removeUpTo(null);
  }

  function patch(node, fresh) {
    if (node.isEqualNode(fresh)) return;
    if (node.nodeType !== Node.ELEMENT_NODE) return node.replaceWith(fresh);
    if (node.matches("details")) fresh.open = node.open;
    const chosen = node.matches("select") ? node.value : null;
    for (const name of node.getAttributeNames()) {
      if (!fresh.hasAttribute(name)) node.removeAttribute(name);
    }
    for (const { name, value } of fresh.attributes) {
      if (node.getAttribute(name) !== value) node.setAttribute(name, value);
    }
    patchChildren(node, fresh);
    if (chosen !== null && [...node.options].some((each) => each.value === chosen)) {
      node.value = chosen;
    }
  }

  async function update() {
    const reply = await fetch(live.dataset.query ?? location.href, {
      headers: { "X-Shown": live.dataset.stamp },
      cache: "no-store",
      signal: AbortSignal.timeout(LONGEST_PAUSE),
    });
    // It was hidden, retired or deleted, and the site's own page says which.
    if (reply.status === 404) return location.reload();
    if (!reply.ok) throw new Error(reply.statusText);
    if (reply.redirected) history.replaceState(null, "", reply.url + location.hash);
    if (reply.status === 204) return;
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    patch(live, page.getElementById("live"));
    document.title = page.title;
  }

  async function ask() {
    clearTimeout(timer);
    if (document.hidden || isAsking) return;
    isAsking = true;
    pause = await update().then(() => PAUSE, () => Math.min(2 * pause, LONGEST_PAUSE));
    isAsking = false;
    timer = setTimeout(ask, pause);
  }

  if (live) {
    timer = setTimeout(ask, pause);
    document.addEventListener("visibilitychange", ask);
  }
})();
