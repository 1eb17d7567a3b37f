"""Starting the system's own browsers, so that they ask nothing of any other host."""

import os
import shutil
import socket
from contextlib import contextmanager

from tests.support import require

_UNWANTED = [
    # Each window would start processes of its own for these, which take half a CPU second.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "SpareRendererForSitePerProcess"),
    # Our list replaces Playwright's. Of its features, the first swallows clicks and the rest call home.
    *("PaintHolding", "MediaRouter", "OptimizationHints", "NetworkTimeServiceQuerying", "AimEnabled"),
    *("LensOverlay", "HttpsUpgrades"),
]
# Drawing through a software GPU takes longer than drawing without one.
_CHROMIUM_OPTIONS = [
    "--disable-gpu",
    "--disable-software-rasterizer",
    f"--disable-features={','.join(_UNWANTED)}",
]
_FIREFOX_PREFERENCES = {
    "app.update.auto": False,
    "app.normandy.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disablePrefetch": True,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
    "media.autoplay.default": 0,
}


def _program(name, *commands):
    found = next(filter(None, map(shutil.which, commands)), None)
    require(found, name)
    return found


@contextmanager
def chromium(playwright):
    program = _program("Chromium", "chromium", "chromium-browser")
    yield playwright.chromium.launch(executable_path=program, args=_CHROMIUM_OPTIONS)


@contextmanager
def firefox(playwright):
    """Over WebDriver BiDi. Whatever is not for loopback goes to a proxy that refuses it."""
    program = _program("Firefox", "firefox-esr", "firefox")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = {"type": 1, "failover_direct": False, "allow_bypass": False}
        for scheme in ("http", "ssl"):
            proxy |= {scheme: "127.0.0.1", f"{scheme}_port": closed.getsockname()[1]}
        yield playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=program,
            firefox_user_prefs=_FIREFOX_PREFERENCES | {f"network.proxy.{k}": v for k, v in proxy.items()},
            env={**os.environ, "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"},
        )


BROWSERS = {"chromium": chromium, "firefox": firefox}
