SHORTER = {"size=2000": "size=1000"}


def claim_spinn_parses_and_classifies(scores):
    """It finds nearly all the phrases, as this grammar is small, and most of the verdicts."""
    assert scores["brackets"] > 0.95 and scores["accuracy"] > 0.6, scores


def claim_the_tunes_are_named(tunes_right):
    """it learns to name nearly every new tune without a mistake"""
    assert tunes_right >= 0.9, tunes_right


def claim_it_answers_block_by_block(answers):
    """It answers as soon as each block is full, before it has heard the rest"""
    assert list(answers) == [4, 9, 14, 19], answers


def claim_streaming_changes_nothing(answers, listener, frames):
    """the result is the same as for the whole tune at once"""
    assert [note for notes in answers.values() for note in notes] == listener.transduce(frames)
