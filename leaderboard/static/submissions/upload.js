// An outcome is about the files that were sent, so it goes when the form comes to mean others.
// Choosing the same file again, perhaps after mending it, fires only "cancel".
for (const type of ["input", "cancel"]) {
  document.addEventListener(type, ({ target }) => {
    if (target.form?.dataset.checks?.split(" ").includes(target.name)) {
      document.getElementById("outcome").replaceChildren();
      target.form.querySelector(".sending.error")?.remove();
    }
  }, { capture: true });
}
