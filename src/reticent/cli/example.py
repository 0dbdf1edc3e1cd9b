"""`reticent example`."""

from reticent.cli.options import Force, Output


def command(*, output: Output, force: Force = False) -> None:
    """Write a made-up hospital table and a recipe to try.

    For example:

    ```
    reticent example -o demo
    ```

    Parameters
    ----------
    output
        The folder for `visits.csv` and `recipe.toml`.
    """
    from reticent.publish.example import write_example

    recipe = write_example(output, force)
    print(f"Wrote {output / 'visits.csv'} and its recipe. Next:")
    print(f"  reticent release {recipe} -o {output / 'release'}")
