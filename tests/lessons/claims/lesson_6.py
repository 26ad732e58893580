SHORTER = {"epochs=6": "epochs=4"}


def claim_the_walk_ends_with_root(walk):
    """A parse ends when only ROOT is left."""
    assert walk.finished and (walk.stack, walk.buffer) == (["ROOT"], [])


def claim_most_heads_are_found(scores):
    """The parser finds most heads, but not all."""
    assert 0.6 < scores["uas"] < 0.98, scores


def claim_the_oracle_objects(trace, mistaken):
    """go to the step where the oracle objects"""
    assert trace.result.heads != mistaken.heads and trace.first_disagreement is not None


def claim_the_tagger_is_on_top(trace):
    """the tagger, whose lane is above the parser's"""
    assert [track.name for track in trace.tracks][-2:] == ["tagger", "parser"]


def claim_she_has_the_telescope(telescope):
    """It decides that she did the seeing *with a telescope*."""
    assert telescope.result.heads[telescope.words.index("telescope")] == 2


def claim_the_english_parser_is_arc_hybrid(telescope):
    """Its system is *arc-hybrid*"""
    assert telescope["parser"].system == "arc-hybrid"
