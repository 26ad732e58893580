// Page through the trees of a saved page. `scenes` are all that there is to show.

function renderPages({ model, el }) {
  const [scenes, holder] = [model.get("scenes"), element("div")];
  const name = ({ sentences }, k) => `${k + 1}. ${sentences.join(" / ").slice(0, 90)}`;
  const menu = element("select", "", ...scenes.map((scene, k) => new Option(name(scene, k))));
  menu.ariaLabel = "Example";
  const [previous, next] = [["Previous", -1], ["Next", 1]].map(([label, by]) =>
    button(label, () => turn(menu.selectedIndex + by)),
  );
  function turn(place) {
    menu.selectedIndex = place;
    [previous.disabled, next.disabled] = [place === 0, place === scenes.length - 1];
    model.set("selected", []);
    model.set("scene", scenes[place]);
  }
  menu.onchange = () => turn(menu.selectedIndex);
  el.replaceChildren(element("div", "wb wb-tree-view wb-pages", menu, previous, next), holder);
  turn(0);
  return render({ model, el: holder });
}
