function render({ model, el }) {
  const code = element("pre", "wb-code");
  const copy = element("button", "", "Copy");
  const save = element("a", "", "Download");
  save.download = "train.py";
  const draw = () => {
    code.textContent = model.get("text");
    copy.textContent = "Copy";
    save.href = `data:text/x-python;charset=utf-8,${encodeURIComponent(model.get("text"))}`;
  };
  copy.onclick = () => {
    // Unlike navigator.clipboard, this also works on a server that is reached without HTTPS.
    getSelection().selectAllChildren(code);
    if (document.execCommand("copy")) copy.textContent = "Copied";
  };
  el.append(element("div", "wb-script", element("div", "wb-script-actions", copy, save), code));
  draw();
  return follow(model, "text", draw);
}
