import numpy as np
import pytest
from scipy.spatial.distance import cosine, pdist

import workbench as wb


def test_a_word_is_looked_up_as_written_and_then_in_lower_case():
    vectors = wb.Vectors(["us", "US", "owl", "owl"], np.eye(4))
    assert [vectors.row(word) for word in ("US", "Us", "OWL", "elm")] == [1, 0, 2, None]
    assert "Owl" in vectors
    with pytest.raises(KeyError, match="did you mean 'owl'"):
        vectors["owls"]


def test_neighbours_are_ranked_by_cosine():
    matrix = np.random.default_rng(0).normal(size=(30, 5))
    found = wb.Vectors(map(str, range(30)), matrix).nearest("0", 4)
    expected = sorted((1 - cosine(matrix[0], matrix[k]), str(k)) for k in range(1, 30))[:-5:-1]
    assert found["word"].tolist() == [word for _, word in expected]
    assert found["similarity"].tolist() == pytest.approx([s for s, _ in expected], abs=1e-6)


def test_projection_keeps_the_distances_of_directions_in_a_plane():
    angles = np.array([0, 0.5, 2, 4])
    flat = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0][:2]
    vectors = wb.Vectors(list("abcd"), flat @ rotation * [[1], [9], [2], [5]])
    assert pdist(vectors.project()[["x", "y"]]) == pytest.approx(pdist(flat), abs=1e-5)
    assert vectors.project(count=2)["word"].tolist() == ["a", "b"]
    assert vectors.project(["d", "B"])["word"].tolist() == ["d", "B"]


def test_zero_vectors_and_tiny_tables_give_finite_answers():
    vectors = wb.Vectors(["a", "b"], [[0], [1]])
    assert vectors.nearest("a")["similarity"].tolist() == [0]
    assert vectors.project(["a"])[["x", "y"]].to_numpy().tolist() == [[0, 0]]
    assert vectors.project([]).empty


@pytest.mark.parametrize(
    ("matrix", "message"), [([[1]], "shape"), ([1, 2], "shape"), ([[1], [np.nan]], "'b'")]
)
def test_a_matrix_that_does_not_fit_is_refused(matrix, message):
    with pytest.raises(ValueError, match=message):
        wb.Vectors(["a", "b"], matrix)
