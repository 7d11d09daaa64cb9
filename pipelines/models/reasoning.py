"""Taking a model's reasoning out of its reply, however the tags fall across a stream's pieces."""

import re

_NAMES = ("think", "thinking", "reasoning")
_TAGS = [f"<{slash}{name}>" for name in _NAMES for slash in ("", "/")]
_TAG = re.compile(f"<(/?)(?:{'|'.join(_NAMES)})>", re.IGNORECASE)


class ReasoningFilter:
    """Feed it the pieces; `visible` is the reply so far.

    Some chat templates write the opening tag themselves, so the reply holds only the closing one. All
    before such a tag was reasoning: `visible` starts again, and `began_unopened` is set.
    """

    def __init__(self) -> None:
        self.visible = ""
        self.began_unopened = False
        self.saw_tag = False
        self._inside = False
        self._held = ""  # may yet turn out to be the start of a tag

    def feed(self, piece: str) -> None:
        text, position = self._held + piece, 0
        for tag in _TAG.finditer(text):
            self._show(text[position : tag.start()])
            closing = bool(tag[1])
            if closing and not self._inside:
                self.visible, self.began_unopened = "", True
            self._inside, self.saw_tag, position = not closing, True, tag.end()
        rest = text[position:]
        tail = rest[rest.rfind("<") :] if "<" in rest else ""
        self._held = tail if any(tag.startswith(tail.lower()) for tag in _TAGS) else ""
        self._show(rest.removesuffix(self._held))

    def _show(self, text: str) -> None:
        if not self._inside:
            self.visible += text
