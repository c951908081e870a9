"""The rules that restrict the server to its own page."""

from flask import Flask, Response, abort, request

# Another site cannot set a custom header without a CORS preflight, which this server never grants.
PAGE_HEADER = "X-Vtshape-Page"

# Any other Host header could be a site whose DNS name was rebound to the loopback address.
_TRUSTED_HOSTS = ["127.0.0.1", "localhost"]
_RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; "
        "media-src blob:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",  # A site that opened the page cannot navigate it again.
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def install_request_guard(application: Flask) -> None:
    """Reject foreign Host headers and requests from other sites, except links to the page itself.

    Args:
        application: The application to modify.
    """
    application.config["TRUSTED_HOSTS"] = _TRUSTED_HOSTS
    application.before_request(_check_request_origin)
    application.after_request(_add_response_headers)


def _check_request_origin() -> None:
    if request.method in ("GET", "HEAD"):
        return  # These return fixed content only.
    server_origin = request.host_url.rstrip("/")
    if PAGE_HEADER not in request.headers or request.headers.get("Origin", server_origin) != server_origin:
        abort(
            403, f"The request must have the header {PAGE_HEADER}, and no Origin other than {server_origin}."
        )


def _add_response_headers(response: Response) -> Response:
    response.headers.update(_RESPONSE_HEADERS)
    return response
