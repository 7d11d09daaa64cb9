import { base } from "./page.js";

const HEARTBEAT_MS = 25000;

/** The socket, kept open. It resumes after the last message seen, so none is missed or repeated. */
export class Line {
  isUp = false;
  #socket;
  #pause = 250;
  #timer;

  /** `onFrame` also gets a frame of type "down" whenever the socket is lost. */
  constructor(api, onFrame, after) {
    Object.assign(this, { api, onFrame, after });
    addEventListener("online", () => this.isUp || this.#connect());
    this.#connect();
  }

  send(type, payload = {}, session_id = 0) {
    if (this.isUp) this.#socket.send(JSON.stringify({ type, payload, session_id }));
  }

  #connect() {
    this.#drop();
    const query = new URLSearchParams({ token: this.api.token, sync: 1, stream: 1, after: this.after ?? "" });
    const socket = (this.#socket = new WebSocket(`${location.origin.replace("http", "ws")}${base}/ws/im?${query}`));
    let isAlive = false;
    // A connection that dies in silence never closes by itself.
    this.#timer = setInterval(() => {
      if (!isAlive) return this.#retry();
      isAlive = false;
      this.send("ping");
    }, HEARTBEAT_MS);
    socket.onclose = () => this.#retry();
    socket.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      isAlive = true;
      if (frame.type === "msg") this.after = frame.payload.msg_id;
      if (frame.type === "ready") {
        this.after ??= frame.payload.last_msg_id;
        [this.isUp, this.#pause] = [true, 250];
      }
      this.onFrame(frame);
    };
  }

  #drop() {
    clearInterval(this.#timer);
    this.isUp = false;
    if (this.#socket) Object.assign(this.#socket, { onclose: null, onmessage: null }).close();
  }

  #retry() {
    this.#drop();
    this.#pause = Math.min(2 * this.#pause, 8000);
    this.#timer = setTimeout(() => this.#connect(), this.#pause * (0.5 + Math.random()));
    this.onFrame({ type: "down" });
  }
}
