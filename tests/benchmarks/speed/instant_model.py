"""A Chat Completions server that asks at once for one file after another, and notes when each request arrives."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class InstantModel:
    """The first part of a request's path names the tool to call."""

    def __init__(self, files):
        self.arrivals = []
        self.last_body = b""
        model = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                self.reply("application/json", json.dumps({"data": [{"id": "instant", "max_model_len": 128_000}]}))

            def do_POST(self):
                model.last_body = body = self.rfile.read(int(self.headers["Content-Length"]))
                model.arrivals.append(time.perf_counter())
                done = body.count(b'"tool_call_id"')
                message = _calling(self.path.split("/")[1], files[done], done) if done < len(files) else _ANSWER
                if b'"stream":true' in body or b'"stream": true' in body:
                    self.reply("text/event-stream", _streamed(message))
                else:
                    self.reply("application/json", json.dumps(_document("chat.completion", "message", message)))

            def reply(self, kind, text):
                head = f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(text)}\r\n\r\n"
                self.wfile.write((head + text).encode())

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def url(self, tool):
        return f"http://127.0.0.1:{self._server.server_port}/{tool}/v1"

    def close(self):
        self._server.shutdown()
        self._server.server_close()


_ANSWER = {"role": "assistant", "content": "Done."}


def _calling(tool, path, number):
    function = {"name": tool, "arguments": json.dumps({"path": str(path)})}
    call = {"index": 0, "id": f"call_{number}", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def _document(kind, key, message):
    choice = {"index": 0, key: message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return {"id": "1", "object": kind, "created": 1, "model": "instant", "choices": [choice], "usage": usage}


def _streamed(message):
    return f"data: {json.dumps(_document('chat.completion.chunk', 'delta', message))}\n\ndata: [DONE]\n\n"
