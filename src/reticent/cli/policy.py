"""`reticent policy`."""

from pathlib import Path

from cyclopts import App

command = App(
    name="policy",
    help="""Read policies: who may get which columns, why, and under which guarantee.

    For example:

    ```
    reticent policy explain hospital.toml
    ```
    """,
)


@command.command
def explain(policy: Path, /, *more: Path) -> None:
    """Print concrete actions that a policy allows and refuses.

    For example:

    ```
    reticent policy explain hospital.toml funder.toml
    ```

    Parameters
    ----------
    policy
        The policy's TOML file.
    more
        Further policies. An action is allowed only if all of them allow it.
    """
    from reticent.handover.policy import policy_of
    from reticent.handover.policy_examples import explained

    print(explained(policy_of([policy, *more])))


@command.command
def combine(policy: Path, /, *more: Path) -> None:
    """Print the one policy that allows just what all the given ones allow.

    For example:

    ```
    reticent policy combine hospital.toml funder.toml > both.toml
    ```

    Parameters
    ----------
    policy
        A policy's TOML file.
    more
        The others.
    """
    import tomlkit

    from reticent.handover.policy import policy_of

    both = policy_of([policy, *more])
    settings = {"format_version": both.format_version, **both.model_dump(exclude_defaults=True)}
    print(tomlkit.dumps(settings), end="")
