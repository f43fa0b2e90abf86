"""The package's names, which are loaded when one of them is first used."""

import pytest

import crosstensor as xt
from natives import in_fresh_process


def test_numpys_spelling_points_to_the_one_that_works_before_and_after_loading():
    printed = in_fresh_process("""
        import crosstensor as xt

        for is_loaded in (False, True):
            assert ("concat" in vars(xt)) == is_loaded
            for name in ("concatenate", "cumsum"):
                try:
                    getattr(xt, name)
                except AttributeError as error:
                    print(str(error).partition("; ")[2])
            xt.concat([xt.cumulative_sum(xt.ones(2))])
    """)
    assert printed.splitlines() == ["use xt.concat", "use xt.cumulative_sum"] * 2


def test_the_first_use_imports_no_part_that_it_does_not_need():
    printed = in_fresh_process("""
        import sys, crosstensor as xt

        xt.sum(xt.asarray([1.0]))
        print(*[name.removeprefix("crosstensor.") for name in sys.modules])
    """)
    parts = {"testing", "_batching", "_array", "_transforms", "shims", "onnx"}
    chapters = {"_functions.nn", "_functions.decompositions", "_functions.random"}
    assert "_functions.statistical" in printed.split()
    assert not (parts | chapters) & set(printed.split())


@pytest.mark.parametrize("name", ["fft", "linalg", "nn", "random", "special", "tree"])
def test_a_public_module_has_its_own_names_and_no_others(name):
    module = getattr(xt, name)
    assert all(callable(getattr(module, each)) for each in module.__all__)
    assert {each for each in dir(module) if not each.startswith("_")} == set(module.__all__)
    assert not hasattr(module, "Any")


def test_a_misspelt_name_in_a_submodule_points_to_the_right_one():
    with pytest.raises(AttributeError, match="did you mean 'softmax'"):
        xt.nn.soft_max  # noqa: B018
