import { preferences } from "../../shared/page.js";
import { can } from "../staff_api.js";

let audio;
let quietUntil = 0;

function chime() {
  if (Date.now() < quietUntil || navigator.userActivation?.hasBeenActive === false) return;
  quietUntil = Date.now() + 1500;
  audio ??= new AudioContext();
  const [tone, volume, now] = [audio.createOscillator(), audio.createGain(), audio.currentTime];
  tone.frequency.setValueAtTime(660, now).setValueAtTime(880, now + 0.1);
  volume.gain.setValueAtTime(0.15, now).exponentialRampToValueAtTime(0.001, now + 0.5);
  tone.connect(volume).connect(audio.destination);
  tone.start();
  tone.stop(now + 0.5);
}

export function alertStaff(sessionId, title, body) {
  const address = `#inbox/${sessionId}`;
  if (!can("im:reply") || (document.hasFocus() && location.hash === address)) return;
  if (preferences.get("sound") ?? true) chime();
  if (preferences.get("notices") && window.Notification?.permission === "granted" && !document.hasFocus()) {
    new Notification(title, { body, tag: address }).onclick = () => (window.focus(), (location.hash = address));
  }
}
