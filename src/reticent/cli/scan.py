"""`reticent scan`."""

from pathlib import Path

from reticent.cli.options import (
    Force,
    Missing,
    OneRowPerPerson,
    OptionalOutput,
    Person,
    Sheet,
)


def command(
    data: Path,
    /,
    *,
    output: OptionalOutput = None,
    person: Person = None,
    one_row_per_person: OneRowPerPerson = False,
    k: int = 11,
    missing: Missing = (),
    sheet: Sheet = None,
    force: Force = False,
) -> None:
    """Find who stands out in a table, and propose a recipe for its release.

    Releases nothing. Read the recipe, correct it, and pass it to `reticent release`.

    For example:

    ```
    reticent scan visits.csv -o recipe.toml
    ```

    Parameters
    ----------
    data
        The table to look at.
    output
        The recipe to write.
    k
        The standard that the recipe is to meet.
    """
    from reticent.publish.scanning import scan

    result = scan(
        data,
        output,
        person=person,
        one_row_per_person=one_row_per_person,
        k=k,
        missing=missing,
        sheet=sheet,
        force=force,
    )
    print(f"{result.summary()}\n\n{result.roles()}\n")
    if output:
        print(f"Wrote {output}. Read and correct it, then pass it to `reticent release`.")
    else:
        print("Add -o recipe.toml to write these roles as a recipe.")
