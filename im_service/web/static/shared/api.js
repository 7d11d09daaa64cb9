import { base, language, t } from "./page.js";

export class Refusal extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }

  get mayPass() {
    return this.code === 0 || this.code === 429 || this.code >= 500;
  }
}

/** The routes under `prefix`. Each call gives the envelope's data or throws a Refusal. */
export class Api {
  token = "";
  onSignedOut = () => {};

  constructor(prefix) {
    this.prefix = base + prefix;
  }

  async response(method, path, body, signal) {
    const headers = { "Accept-Language": language, ...(this.token && { Authorization: `Bearer ${this.token}` }) };
    if (body && !(body instanceof FormData)) [body, headers["Content-Type"]] = [JSON.stringify(body), "application/json"];
    try {
      const response = await fetch(this.prefix + path, { method, headers, body, signal });
      if (response.ok && (response.headers.has("content-disposition") || !response.headers.get("content-type").includes("json"))) {
        return { code: 0, data: await response.blob() };
      }
      return await response.json();
    } catch {
      throw new Refusal(0, t("The server cannot be reached."));
    }
  }

  async call(...request) {
    const { code, msg, data } = await this.response(...request);
    if (code === 401 && this.token) this.onSignedOut();
    if (code !== 0) throw new Refusal(code, msg);
    return data;
  }

  get = (path, query = {}) => this.call("GET", `${path}?${new URLSearchParams(query)}`);
  post = (path, body, signal) => this.call("POST", path, body, signal);
  put = (path, body) => this.call("PUT", path, body);
  delete = (path) => this.call("DELETE", path);

  upload(path, fields) {
    const form = new FormData();
    for (const [name, value] of Object.entries(fields)) form.append(name, value);
    return this.post(path, form);
  }

  async attachment(session_id, file) {
    const { message_type, name, path } = await this.upload("/upload", { session_id, file });
    return { type: message_type, content: name, extra: { file_path: path } };
  }
}
