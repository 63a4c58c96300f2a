"""The explorer's HTTP server."""

import socket
from collections.abc import Callable
from pathlib import Path

import click
import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from riskassets.errors import UserError
from riskassets.explorer.address import Address
from riskassets.explorer.pages import changes, classifiers, company, filing, lists, market, risk, topics, volatility
from riskassets.explorer.pages.common import Page, site
from riskassets.explorer.published import Published, Reader
from riskassets.explorer.rendering import templates
from riskassets.spreadsheet import as_csv

HOST = "127.0.0.1"
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
PAGES: dict[str, Callable[[Reader, Address], Page]] = {
    "/": market.market,
    "/companies": lists.companies,
    "/search": lists.search,
    "/sentences": lists.sentences,
    "/company/{cik}": company.company,
    "/filing/{filing}": filing.filing,
    "/changes/{filing}": changes.changes,
    "/compare": filing.compare,
    "/risks": risk.risks,
    "/risk/{type:path}": risk.risk,
    "/topics": topics.topics,
    "/topic/{method}/{number}": topics.topic,
    "/ranking": volatility.ranking,
    "/volatility/{filing}": volatility.volatility,
    "/tone": classifiers.tone,
    "/risk2vec": classifiers.risk2vec,
}


def application(published: Published) -> Starlette:
    def route(path: str, build: Callable[[Reader, Address], Page]) -> Route:
        def respond(request: Request) -> Response:
            address = Address(request.url.path, dict(request.query_params), request.path_params)
            with published.reader() as db:
                page = build(db, address)
                if name := address.text("csv"):
                    return _download(page, name)
                shown = {"address": address, "site": site(db), **page.values}
            return HTMLResponse(templates.get_template(f"{build.__name__}.html").render(shown), headers=HEADERS)

        return Route(path, respond)

    return Starlette(
        routes=[
            *(route(path, build) for path, build in PAGES.items()),
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        ],
        # Another site's page could otherwise reach this server through a name that it points at 127.0.0.1.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"], www_redirect=False)],
        exception_handlers={HTTPException: _problem, UserError: _problem},
    )


def _download(page: Page, name: str) -> Response:
    if name not in page.tables:
        raise HTTPException(404, "This page has no such table.")
    table = page.tables[name]
    headers = HEADERS | {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(as_csv(table() if callable(table) else table), media_type="text/csv", headers=headers)


def _problem(_request: Request, error: Exception) -> Response:
    status, cause = (error.status_code, error.detail) if isinstance(error, HTTPException) else (503, str(error))
    page = templates.get_template("problem.html").render(cause=cause, site=None, address=Address("", {}, {}))
    return HTMLResponse(page, status, HEADERS)


def serve(database: Path, port: int) -> None:
    app = application(Published(database))
    for name in templates.list_templates():
        templates.get_template(name)  # compiled now, so that no first visit waits
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise UserError(f"Port {port} cannot be used; choose another with --port ({error.strerror})") from error
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        click.echo(f"Exploring {database} at http://{HOST}:{listener.getsockname()[1]}/ (Ctrl+C stops it)")
        try:
            uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none")).run([listener])
        except KeyboardInterrupt:
            return
