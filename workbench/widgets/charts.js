// A plotly chart that follows its container's width and the page's theme.

const CONFIG = {
  displaylogo: false,
  typesetMath: false,
  modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
};

// All charts in a page share one plotly.js. A saved page has set the promise already.
function library(model) {
  globalThis.workbenchPlotly ??= model.widget_manager.get_model(model.get("library")).then(async (holder) => {
    // Running it holds up the page, so first let the widgets that came with it start.
    await new Promise((idle) => (globalThis.requestIdleCallback ?? setTimeout)(idle, { timeout: 1500 }));
    const module = { exports: {} };
    new Function("module", holder.get("source"))(module);
    return module.exports;
  });
  return globalThis.workbenchPlotly.catch((error) => {
    delete globalThis.workbenchPlotly;
    throw error;
  });
}

function themed(layout, plot) {
  const { color, fontFamily } = getComputedStyle(plot);
  const [grid, clear] = ["rgba(128, 128, 128, 0.2)", "rgba(0, 0, 0, 0)"];
  const axis = { gridcolor: grid, linecolor: grid, zeroline: false, automargin: true, autorange: true };
  return {
    ...layout,
    width: plot.clientWidth,
    font: { color, family: fontFamily, size: 11.5 },
    paper_bgcolor: clear,
    plot_bgcolor: clear,
    modebar: { bgcolor: clear, color, activecolor: "#2489dc" },
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, ...layout.yaxis },
  };
}

async function render({ model, el }) {
  const plot = element("div", "wb wb-chart tex2jax_ignore mathjax_ignore");
  plot.style.height = `${model.get("figure").layout?.height ?? 0}px`;
  el.replaceChildren(plot);
  const Plotly = await library(model);

  // However fast figures arrive, only the newest is drawn. Each chart takes a turn of its own, so
  // that clicks and messages get in between.
  let turn = 0;
  function draw() {
    turn ||= setTimeout(() => {
      turn = 0;
      // Plotly writes into what it is given, which must not be the model's own state.
      const { data, layout } = structuredClone(model.get("figure"));
      if (!layout || !plot.clientWidth) return;
      plot.style.height = `${layout.height}px`;
      Plotly.react(plot, data, themed(layout, plot), CONFIG);
      plot.removeAllListeners?.("plotly_click");
      plot.on?.("plotly_click", ({ points }) => model.send?.({ clicked: points[0].customdata }));
    });
  }
  const size = new ResizeObserver(draw);
  size.observe(plot);
  const theme = new MutationObserver(draw);
  theme.observe(document.body, { attributes: true });
  const scheme = matchMedia("(prefers-color-scheme: dark)");
  scheme.addEventListener("change", draw);
  const stop = follow(model, "figure", draw);
  return () => {
    stop();
    size.disconnect();
    theme.disconnect();
    scheme.removeEventListener("change", draw);
    clearTimeout(turn);
    Plotly.purge(plot);
  };
}
