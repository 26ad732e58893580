"""Answers besides the solutions: by exercise, each one's code and a part of its verdict.

A pair of texts, in place of code, is an edit to the solution.
"""

RIGHT = "is right"


def _trained(name, model, options="epochs=2, lr=0.01"):
    return f"{name} = wb.train({model}, data.train, data.dev, {options}, progress=False)"


ANSWERS = {
    "1.1": [
        ("heads = (2, 3, 0, 7, 6, 7, 3)", RIGHT),
        ("heads = pd.Series([2, 3, 0, 7, 6, 7, 3]).to_numpy()", RIGHT),
        ("heads = [1, 2, -1, 6, 5, 6, 2]", "Words count from 1"),
        ("heads = [2, 3, 0, 7, 7, 7, 3]", "'very' hangs from 'plot'"),
        ("heads = [2, 1, 0, 7, 6, 7, 3]", "make no tree"),
        ("heads = [2, 3, 0]", "you gave 3 heads"),
        ("heads = '2 3 0 7 6 7 3'", "a list of whole numbers"),
    ],
    "1.2": [
        (("sorted(numbers(number))", "numbers(number)"), "not in the sentence's order"),
        (("numbers(child)]", "[child]]"), "children have children"),
        (("sorted(numbers(number))", "sorted(numbers(number)[1:])"), "The word itself"),
        (("n - 1", "n + 9"), "raised IndexError"),
        (("return [tree", "[tree"), "returned nothing"),
    ],
    "1.3": [
        (("although", "though"), RIGHT),
        (("although", "but"), "already used"),
        (("salad was tasty", "fish was tasty"), "could tell these apart"),
        ("my_twins = ['The owl saw the cat.', 'The cat saw the owl.']", "never seen ['owl'"),
    ],
    "2.1": [
        (("amax(0)", "max(dim=0).values"), RIGHT),
        (("torch.zeros_like(x)", "torch.zeros(WIDTH)"), RIGHT),
        (("amax(0)", "sum(0)"), "still adds"),
        (("amax(0)", "mean(0)"), "the mean"),
        (("stack(child_states)", "stack([*child_states, x * 0])"), "never negative"),
        ((" if child_states else torch.zeros_like(x)", ""), "with 0 children, your function"),
        (("torch.tanh", ""), "tanh is missing"),
    ],
    "2.2": [
        (("wb.Max()", "wb.Min()"), RIGHT),
        (('wb.Use("x"), wb.Use("largest")', 'wb.Use("x") + wb.Use("largest")'), RIGHT),
        ("my_cell = cell", "counts twice"),
        (("wb.Max()", "wb.Mean()"), "with a mean"),
        (('wb.Use("x"), ', ""), "its own word"),
        ((', wb.Use("largest")', ""), "its children"),
        ((" >> wb.Max()", " >> wb.Max() >> wb.Max()"), "BlockTypeError"),
    ],
    "3.1": [
        (("(forget * memories).sum(0)", "sum(f * m for f, m in zip(forget, memories))"), RIGHT),
        (("(forget * memories).sum(0)", "sum(forget * memories, candidate.new_zeros(32))"), RIGHT),
        (("(forget * memories)", "forget.sum(0) * memories"), "multiply before you add"),
        (("sum(0)", "sum()"), "over the children only"),
        (("(forget * memories)", "memories"), "forget gates play no part"),
        ((".tanh()", ""), "tanh is missing"),
    ],
    "3.2": [
        ("moves_most = 'Candidate'", RIGHT),
        ("moves_most = 'output'", "another step moves more"),
        ("moves_most = 'forget'", "Choose among"),
    ],
    "3.3": [
        ("sentence = 'I do not believe the soup was fresh'", RIGHT),
        (("not doubt", "really think"), "cannot see 'not'"),
        (("doubt the soup", "think the fish"), "inside the clause"),
        (("I do", "We did"), "exactly one word"),
    ],
    "4.1": [
        ("waves_needed = lambda h: model.waves([wb.Tree(['a'] * len(h), h)])", RIGHT),
        ("waves_needed = len", "a wave for every word"),
        (("return 0 if", "return -1 if"), "not the arcs"),
        ("waves_needed = lambda heads: len(set(heads))", "longest path below it"),
    ],
    "4.2": [
        ("flattest = [2, 4, 2, 8, 6, 4, 6, 0, 10, 12, 10, 8, 14, 12, 14]", RIGHT),
        ("flattest = [0] + [1] * 14", "Word 1 has 14 children"),
        ("flattest = range(15)", "needs 15 waves"),
    ],
    "4.3": [
        (("([tree]))", "([tree]), reverse=True)"), RIGHT),
        ("ordered = trees", "fewer are possible"),
        ("ordered = sorted(trees, key=len)", "need not be a tall tree"),
        ("ordered = [trees[0]] * 256", "change only their order"),
    ],
    "5.1": [
        ((" >> wb.Linear(32) >> wb.Tanh()", ""), RIGHT),
        (("wb.Tanh()", "torch.round"), "still stops"),
        ("first_repaired = healthy", "Keep the Tree-GRU"),
        ("first_repaired = first", "the broken run itself"),
        ("first_repaired = on_or_off", "the run that wb.train returns"),
        (
            _trained(
                "first_repaired", "on_or_off", "epochs=1, freeze=['Embed', 'Child*', 'Linear']"
            ),
            "Freezing silences",
        ),
    ],
    "5.2": [
        (("lr=0.01", "lr=0.02"), RIGHT),
        (("lr=0.01", "lr=1"), "still too large"),
        (("epochs=5, lr=0.01", "epochs=1, lr=1e-5"), "too small"),
        (_trained("second_repaired", "hurried"), "wrecked weights"),
        ("second_repaired = healthy", "Keep the design"),
    ],
    "5.3": [
        (("(sheet)", "(dict(sheet.values))"), RIGHT),
        ("relabelled = labelled", "another's label"),
        (("(sheet)", "(sorted(sheet['label']))"), "another's label"),
        ("relabelled = sentences", "no label"),
    ],
    "6.1": [
        ("moves = ['shift'] * 4 + ['LEFT_ARC(amod)', 'RIGHT_ARC', 'LEFT_ARC', 'RIGHT_ARC']", RIGHT),
        ("moves = ['SHIFT', 'SHIFT', 'RIGHT_ARC']", "hangs 'eat' from 'Owls'"),
        ("moves = ['SHIFT', 'LEFT_ARC']", "cannot be taken"),
        (('"RIGHT_ARC"]', "]"), "not finished"),
        ("moves = ['REDUCE']", "is not a move"),
    ],
    "6.2": [
        (("under != 0", "under and top not in map(head_of.get, buffer)"), RIGHT),
        (("all(head_of[word] != top for word in buffer)", "(under or not buffer)"), "its children"),
        (("under != 0 and ", ""), "KeyError"),
        ("next_move = lambda *_: 'SHIFT'", "cannot be taken"),
    ],
    "6.3": [
        ("other_reading = telescope", "Nothing is forced"),
        ("other_reading = telescope.force(0, 'SHIFT')", "'telescope' hangs from 'saw'"),
        ("other_reading = trace", "another sentence"),
    ],
    "7.1": [
        (('"Verdict"', '"verdict"'), RIGHT),
        (("wb.Parser.english().parse(answers)", "answers"), "no heads yet"),
        (('"Verdict"', '"Stars"'), "should be the verdicts"),
        (('"What did you think?"', '"Room"'), "guests' opinions"),
    ],
    "7.2": [
        ((">> wb.Sum()", ">> wb.Mean()"), RIGHT),
        ("gated_cell = cell", "None is called 'keep'"),
        (("children) >> wb.Sigmoid()", "children) >> wb.Tanh()"), "between 0 and 1"),
        (("x >> wb.Broadcast(), ", ""), "the parent's x too"),
        (('wb.Use("keep") * ', ""), "changes nothing"),
        ("gated_cell = cell.replace(keep=layer(x) >> wb.Sigmoid())", "one for each child"),
    ],
    "8.1": [
        (("return counts", "return {**counts, ('a', 'b'): 0}"), RIGHT),
        (("0 < abs(here - there)", "0 < there - here"), "both sides"),
        (("<= window", "< window"), "still inside"),
        (("1 / abs(here - there)", "1"), "only 1/d"),
        (("counts.get((word, other), 0) + ", ""), "adds to its count"),
    ],
    "8.2": [
        ("late_peak = wb.Schedule('0,0@0.2,0.3,0')", RIGHT),
        ("late_peak = '0,0.3@0.5,0'", "a flat part has two ends"),
        ("late_peak = '0,0@0.2,0.3@0.5,0.3'", "to 0 at the end"),
        ("late_peak = '0,0@20,0.3@50,0'", "not between 0 and 1"),
    ],
    "8.3": [
        ("by_site = '*forget*=0.4,0.2,0 */x=0.1,0.1'", RIGHT),
        (("*/x", "*"), "should have no dropout"),
        (("0.4,0", "0,0.4"), "fall evenly"),
        (("*/forget/*", "forget"), "ChildSumTreeLSTM/forget/Dropout"),
    ],
    "9.1": [
        (
            (
                "return [*moves_for(left), *moves_for(right), ",
                "return moves_for(left) + moves_for(right) + [",
            ),
            RIGHT,
        ),
        (('*moves_for(right), "REDUCE"', '"REDUCE", *moves_for(right)'), "before there are two"),
        (("left, right = ", "right, left = "), "another tree"),
        ((', "REDUCE"]', "]"), "stop early"),
    ],
    "9.2": [
        (("start <= frame < start + block", "frame // block == start // block"), RIGHT),
        (
            ("frame_count, block):\n        for", "max(alignment) + 1, block):\n        for"),
            "silent",
        ),
        (
            ("start <= frame < start + block", "max(frame - 1, 0) // block == start // block"),
            "in block",
        ),
    ],
}


def code_of(answer, solution):
    if isinstance(answer, str):
        return answer
    assert answer[0] in solution, f"the solution has no {answer[0]!r}"
    return solution.replace(*answer)
