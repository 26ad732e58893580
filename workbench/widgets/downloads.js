// Ask the kernel for a file, and save it. A ticket tells this view's answers from another's.

function render({ model, el }) {
  const waiting = new Map();
  const buttons = model.get("names").map((name) => {
    const button = element("button", "jupyter-button", name);
    button.onclick = () => {
      const ticket = Math.random().toString(36);
      waiting.set(ticket, { button, pieces: [] });
      button.ariaBusy = true;
      model.send({ name, ticket });
    };
    return button;
  });
  function receive({ ticket, file }, buffers) {
    const asked = waiting.get(ticket);
    if (!asked) return;
    if (file === undefined) return asked.pieces.push(...buffers);
    waiting.delete(ticket);
    asked.button.ariaBusy = false;
    if (file === null) return;
    const href = URL.createObjectURL(new Blob(asked.pieces, { type: "application/octet-stream" }));
    Object.assign(element("a"), { href, download: file }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }
  model.on("msg:custom", receive);
  el.replaceChildren(element("div", "wb-downloads", element("span", "", "Download"), ...buttons));
  return () => model.off("msg:custom", receive);
}
