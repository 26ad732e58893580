import numpy as np

import workbench as wb


def test_a_page_calls_frames_of_numbers_by_their_count(tmp_path):
    example = np.eye(3), ["do"]
    wb.Transducer([example], 4, kernels="torch").trace(example).save_html(tmp_path / "trace.html")
    page = (tmp_path / "trace.html").read_text(encoding="utf-8")
    assert "<title>3 frames of numbers" in page and "#0 #1" not in page
