from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True},
}
PASSWORD = "correct horse battery"
EMAIL = {"from": "support@mail.example.com", "to": "ann@example.com", "subject": "Your refund", "text": "It is €120."}


def ask(server, context=None, **fields):
    return server.rest("AGENT", "POST", "/actions/sample-email/invoke", {"input": EMAIL | fields, "context": context})


class Visitor:
    """One person's browser."""

    def __init__(self, context, server):
        self.server, self.page, self.faults = server, context.new_page(), []
        self.origin = server.settings["ANLYON_BASE_URL"]
        self.main = self.page.get_by_role("main")
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("dialog", lambda dialog: self.faults.append(dialog.message))
        self.page.on("console", self._note_violation)

    def _note_violation(self, message):
        if "Content Security Policy" in message.text and "/html/" not in message.location["url"]:
            self.faults.append(message.text)

    def accept(self, invitation):
        self.page.goto(invitation)
        self.fill({"New password": PASSWORD}).press("Set it and sign in")
        expect(self.page.get_by_role("heading", name="Inbox")).to_be_visible()
        return self

    def open(self, path):
        self.page.goto(f"{self.origin}/console/default/production{path}")
        return self

    def menu(self):
        if not self.page.get_by_role("navigation", name="Pages").is_visible():
            self.page.get_by_role("button", name="Menu").click()
        return self.page.get_by_role("navigation", name="Pages")

    def go(self, section):
        self.menu().get_by_role("link", name=section).click()
        return self.sees_heading(section)

    def follow(self, name):
        self.main.get_by_role("link", name=name).first.click()
        return self

    def press(self, name):
        self.main.get_by_role("button", name=name, exact=True).first.click()
        return self

    def fill(self, values):
        for label, value in values.items():
            control = self.main.get_by_label(label, exact=True)
            if isinstance(value, bool):
                control.set_checked(value)
            elif control.evaluate("control => control.tagName") == "SELECT":
                control.select_option(label=value)
            else:
                control.fill(value)
        return self

    def keys(self, *keys):
        self.page.wait_for_load_state()
        for key in keys:
            self.page.keyboard.press(key)
        return self

    def sees(self, *texts):
        for text in texts:
            expect(self.main).to_contain_text(text, use_inner_text=True)
        return self

    def sees_heading(self, name):
        expect(self.page.get_by_role("heading", level=1)).to_have_text(name)
        return self

    def is_accessible(self):
        """In both colour schemes, axe finds nothing serious, and nothing is wider than the screen."""
        self.page.wait_for_load_state()
        for scheme in ("light", "dark"):
            self.page.emulate_media(color_scheme=scheme)
            found = (
                Axe().run(self.page, options={"iframes": False, "resultTypes": ["violations"]}).response["violations"]
            )
            serious = [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]
            assert serious == [], f"{self.page.url} in {scheme}"
        assert self.page.evaluate("document.documentElement.scrollWidth") <= self.page.viewport_size["width"]
        return self
