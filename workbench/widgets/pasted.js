// A text area in the look of ipywidgets' own. Too long a text never reaches it, or the kernel.

function render({ model, el }) {
  const area = Object.assign(element("textarea"), { placeholder: model.get("hint"), ariaLabel: "Text" });
  const refusal = Object.assign(element("div", "wb-error"), { role: "alert", hidden: true });
  const draw = () => area.value === model.get("value") || (area.value = model.get("value"));
  area.onbeforeinput = (event) => {
    const kept = area.value.length - (area.selectionEnd - area.selectionStart);
    const most = model.get("most_characters");
    refusal.textContent = `That is over the limit of ${most.toLocaleString("en")} characters. Upload it as a file.`;
    refusal.hidden = kept + (event.data ?? "").length <= most;
    if (!refusal.hidden) event.preventDefault();
  };
  area.onchange = () => {
    model.set("value", area.value);
    model.save_changes();
  };
  keepKeys(el);
  el.replaceChildren(element("div", "wb-pasted", area), refusal);
  draw();
  return follow(model, "value", draw);
}
