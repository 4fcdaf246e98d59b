"""`users`: the display's logins and tokens."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from airfield.errors import InputError
from central.display.roles import Role
from holdshort.groups import app
from holdshort.options import SiteArgument
from holdshort.output import JsonFlag, emit

if TYPE_CHECKING:
    from central.display.accounts import Account

users = typer.Typer(help="Manage the display's logins and tokens. Changes apply at once.")
app.add_typer(users, name="users")

NameArgument = Annotated[str, typer.Argument(metavar="NAME")]
RoleOption = Annotated[Role, typer.Option(case_sensitive=False, help="What it may do.")]


@contextmanager
def _accounts(path: Path) -> Iterator[dict[str, "Account"]]:
    from airfield.site import load_site
    from central.display.accounts import editing_accounts, users_path

    with editing_accounts(users_path(load_site(path), path), path) as accounts:
        yield accounts


def _check_new(name: str, accounts: dict[str, "Account"]) -> None:
    from pydantic import TypeAdapter, ValidationError

    from airfield.names import Identifier

    try:
        TypeAdapter(Identifier).validate_python(name)
    except ValidationError as error:
        raise InputError(f"name {name}: {error.errors()[0]['ctx']['error']}") from None
    if name.lower() in accounts:
        raise InputError(f"name {name}: it is taken; `users change` or `users remove` it")


def _existing(name: str, accounts: dict[str, "Account"]) -> "Account":
    if name.lower() not in accounts:
        raise InputError(
            f"name {name}: there is none; the site has {', '.join(accounts) or 'none'}"
        )
    return accounts[name.lower()]


def _ask_password() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


def _show(as_json: bool, account: "Account") -> None:
    record = account.model_dump(mode="json", include={"name", "role", "kind"})
    emit(as_json, record, f"{account.name:20} {account.role.value:11} {account.kind}")


@users.command()
def add(
    path: SiteArgument,
    name: NameArgument,
    role: RoleOption = Role.VIEWER,
    as_json: JsonFlag = False,
) -> None:
    """Add a person. The password is asked for, or read from standard input."""
    from central.display.accounts import with_password

    with _accounts(path) as accounts:
        _check_new(name, accounts)
        account = accounts[name.lower()] = with_password(name, role, _ask_password())
    _show(as_json, account)


@users.command()
def token(
    path: SiteArgument,
    name: NameArgument,
    role: RoleOption = Role.VIEWER,
    as_json: JsonFlag = False,
) -> None:
    """Add a program, and print its token. The token is not kept."""
    from central.display.accounts import with_token

    with _accounts(path) as accounts:
        _check_new(name, accounts)
        accounts[name.lower()], secret = with_token(name, role)
    emit(as_json, {"name": name, "role": role.value, "token": secret}, secret)


@users.command()
def change(
    path: SiteArgument,
    name: NameArgument,
    role: Annotated[Role | None, typer.Option(case_sensitive=False, help="A new role.")] = None,
    password: Annotated[
        bool, typer.Option("--password", help="Set a new one, and end the person's sessions.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Change a role or a password."""
    from central.display.accounts import with_password

    if not (role or password):
        raise InputError("give --role or --password")
    with _accounts(path) as accounts:
        account = _existing(name, accounts)
        if password and account.kind == "token":
            raise InputError(f"name {name}: a token has no password; remove it and make another")
        if password:
            account = with_password(account.name, account.role, _ask_password())
        account = accounts[name.lower()] = account.model_copy(update={"role": role or account.role})
    _show(as_json, account)


@users.command()
def remove(path: SiteArgument, name: NameArgument, as_json: JsonFlag = False) -> None:
    """Remove a person or a program, and end its sessions."""
    with _accounts(path) as accounts:
        account = accounts.pop(_existing(name, accounts).name.lower())
    _show(as_json, account)


@users.command("list")
def list_users(path: SiteArgument, as_json: JsonFlag = False) -> None:
    """Names, roles and kinds."""
    from airfield.site import load_site
    from central.display.accounts import read_accounts, users_path

    for account in read_accounts(users_path(load_site(path), path)).values():
        _show(as_json, account)
