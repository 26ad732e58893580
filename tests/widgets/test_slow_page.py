"""A page so busy that every widget misses anywidget's time limit, and input too large to send."""

from tests.widgets.lab import field, open_notebook, open_tab, press, shown, watched_page

NO_TIME_TO_START = """
const timeout = AbortSignal.timeout.bind(AbortSignal);
AbortSignal.timeout = (milliseconds) => {
  if (milliseconds !== 2000) return timeout(milliseconds);
  const limit = new AbortController();
  queueMicrotask(() => limit.abort());
  return limit.signal;
};
"""


def test_widgets_that_start_late_still_follow_the_kernel(browser, server, tmp_path):
    from playwright.sync_api import expect

    with watched_page(browser, expected="[anywidget] Failed to initialize model") as page:
        page.add_init_script(NO_TIME_TO_START)
        source = (
            "import workbench as wb\n"
            "from tests.widgets.examples import tree_lstm\n"
            "data = wb.dataset('reviews', size=100)\n"
            "model = wb.Model(tree_lstm(), data.train, kernels='torch')\n"
            "bench = wb.Workbench(data, model, tabs=['Data', 'Train'])\n"
            "bench.data_panel.sources.pasted.most_characters = 3000\n"
            "bench.data_panel.sources.upload.most_bytes = 2**20\n"
            "bench"
        )
        bench = open_notebook(server, page, source).run(0)
        sentence = shown(bench, ".wb-sentence")
        first = sentence.text_content()

        press(bench, "Paste")
        field(bench, "Text").focus()
        page.keyboard.insert_text("owls hoot " * 301)
        expect(bench.get_by_role("alert")).to_contain_text("limit of 3,000 characters")
        expect(field(bench, "Text")).to_have_value("")
        press(bench, "Upload")
        for file in (halves := [tmp_path / "a.txt", tmp_path / "b.txt"]):
            file.write_text("owls hoot\n" * 60_000)
        bench.locator(".wb-drop input").set_input_files(halves)
        expect(bench.locator(".wb-drop")).to_contain_text("Did not send 2 files of 2 MB in all")
        press(bench, "Next")
        expect(sentence).not_to_have_text(first)

        # A recolouring leaves the menu in place, so that it would stay open.
        open_tab(bench, "Train")
        press(bench, "Step")
        expect(shown(bench, ".wb-pinned .wb-flip")).to_be_visible()
        menu = shown(bench, ".wb-pinned .wb-toolbar select").element_handle()
        before = shown(bench, ".wb-pinned .wb-bars").text_content()
        press(bench, "Step")
        expect(shown(bench, ".wb-pinned .wb-bars")).not_to_have_text(before)
        assert menu.evaluate("menu => menu.isConnected")
        page.wait_for_function("document.querySelector('.js-plotly-plot')?.data[0].x.length == 2")
