// anywidget gives a module two seconds to load. On a busy machine it can take longer: the widget is
// then drawn, but every later message to it is dropped. If so, listen past anywidget's check, with
// ipywidgets' own handler, and ask the kernel for what was missed.
async function recoverFromLateStart(model) {
  const whole = await model.widget_manager.get_model(model.get("own_id"));
  try {
    await whole._handle_comm_msg({ content: { data: {} } });
  } catch {
    const plain = Object.getPrototypeOf(Object.getPrototypeOf(whole));
    whole.comm.on_msg(plain._handle_comm_msg.bind(whole));
    whole.comm.send({ method: "request_state" }, {});
  }
}

// Other hosts lack these parts, and there is then nothing to be done. This must not be awaited,
// since the check above waits for it.
function initialize({ model }) {
  recoverFromLateStart(model).catch(() => {});
}

// Among what was missed may be the widget's classes, which anywidget applies only at the start.
const followingClasses = (render) => (view) => {
  follow(view.model, "_dom_classes", () => view.el.classList.add(...view.model.get("_dom_classes")));
  view.el.classList.add(...(view.model.get("_dom_classes") ?? []));
  return render(view);
};
