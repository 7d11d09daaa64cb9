"""A voice gateway. It posts audio or recognised text, and the reply to that request is what to say."""

import base64
import logging
import re
from typing import Any

import httpx
from pydantic import Base64Bytes, Field

from im_service.channels import signed
from im_service.channels.adapter import Adapter, Delivery, File, Request, Secret, Url, parts_of
from im_service.errors import InvalidError, UnavailableError
from im_service.hub.errands import ErrandError
from im_service.hub.outside import successful

logger = logging.getLogger(__name__)

_SPEECH = "The speech service"
_SPOKEN_BYTES = 360  # about twenty seconds, in Chinese or English
_UNSPEAKABLE = re.compile(r"https?://[!-~]*[\w/]|[*_`#•|>]|\[\d+\]")


class VoiceSettings(signed.SignedSettings):
    callback: Url = ""
    """Where replies from staff and tools are posted."""
    speech_url: Url = ""
    """The base of an OpenAI-compatible speech server. Without it, only text is taken and given."""
    speech_key: Secret = ""
    transcription_model: str = "whisper-1"
    speech_model: str = "tts-1"
    voice: str = ""
    """Without it, no audio is returned."""


class _Utterance(signed.Event):
    audio: Base64Bytes | None = None
    format: str = Field("wav", pattern=r"^[a-z0-9]{2,5}$")


def speakable(text: str) -> str:
    lines = [" ".join(line.split()) for line in _UNSPEAKABLE.sub("", text).replace(" · ", ", ").splitlines()]
    said = " ".join(line if re.search(r"[.!?。！？:：]$", line) else f"{line}." for line in lines if line)
    return next(parts_of(said, _SPOKEN_BYTES, lambda part: len(part.encode())), "")


class VoiceAdapter(Adapter[VoiceSettings]):
    """A voice gateway."""

    kind = "voice"
    Settings = VoiceSettings
    answers_in_reply = True

    async def receive(self, request: Request) -> dict[str, Any]:
        event_id, said = signed.verified_id(self.settings, request), request.parsed(_Utterance)
        heard = (said.text or "").strip()
        if said.audio:
            recording = File(f"voice.{said.format}", said.audio)
            await self.port.take_file(said.sender(f"{event_id}/audio"), recording)
            heard = heard or await self._transcribe(recording)
        if not heard:
            raise InvalidError("No words were heard: send `text`, or `audio` with speech in it.")
        reply = await self.port.reply_to(await self.port.take_text(said.sender(event_id), heard))
        about = (
            {name: reply.extra[name] for name in ("outcome", "trace_id")}
            if reply
            else {"outcome": "with_person"}
        )
        return {"heard": heard, **about, **await self._spoken(reply.content if reply else "")}

    async def send(self, delivery: Delivery) -> None:
        if delivery.sender == "ai" and not delivery.response.extra.get("is_late"):
            return  # it went back with the request
        if not self.settings.callback:
            raise ErrandError("This voice channel has no callback.", is_final=True)
        spoken = await self._spoken(delivery.response.text, whole=delivery.sender == "staff")
        await signed.post(self.port, self.settings, self.settings.callback, delivery, **spoken)

    async def _spoken(self, text: str, *, whole: bool = False) -> dict[str, str]:
        spoken = {"text": text if whole else speakable(text)}
        if spoken["text"] and self.settings.speech_url and self.settings.voice:
            asked = {
                "model": self.settings.speech_model,
                "voice": self.settings.voice,
                "input": spoken["text"],
            }
            try:
                audio = (await self._call("speech", json=asked | {"response_format": "mp3"})).content
                spoken |= {"audio": base64.b64encode(audio).decode(), "format": "mp3"}
            except ErrandError as error:
                logger.warning("%s The answer goes out as text only.", error)
        return spoken

    async def _transcribe(self, recording: File) -> str:
        if not self.settings.speech_url:
            raise InvalidError("This channel has no `speech_url`, so it takes only `text`.")
        form = {
            "data": {"model": self.settings.transcription_model},
            "files": {"file": (recording.name, recording.data)},
        }
        try:
            return str((await self._call("transcriptions", **form)).json()["text"]).strip()
        except (ErrandError, ValueError, LookupError, TypeError) as error:
            reason = (
                error if isinstance(error, ErrandError) else f"{_SPEECH} sent a reply of an unknown shape."
            )
            raise UnavailableError(str(reason)) from None

    async def _call(self, route: str, **request: Any) -> httpx.Response:
        key, url = self.settings.speech_key, f"{self.settings.speech_url}/audio/{route}"
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return successful(
            _SPEECH, await self.port.call(_SPEECH, "POST", url, seconds=30, headers=headers, **request)
        )
