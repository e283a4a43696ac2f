"""One process of the soak: several clients, each drawing good and bad behaviour at random."""

import asyncio
import contextlib
import random
import socket
import struct
import time
from collections import Counter

MAX_BODY_MB = 8
WEIGHTS = {
    "good": 72,
    "chunked": 6,
    "damaged": 8,
    "misspelt": 3,
    "oversized": 4,
    "abandoned": 6.7,
    "trickling": 0.3,
}
HUGE_IMAGE = b"P5 30000 30000 255\n" + bytes(999)


class WrongAnswer(Exception):
    pass


def head(path, length, extra=""):
    framing = "Transfer-Encoding: chunked" if length is None else f"Content-Length: {length}"
    return f"POST {path} HTTP/1.1\r\nHost: soak\r\n{framing}\r\n{extra}\r\n".encode()


class Client:
    """Each behaviour returns the status that it got, after checking that it is an intended one."""

    def __init__(self, port, rng):
        self.port, self.rng = port, rng
        self.reader = self.writer = None

    async def send(self, data):
        if not self.writer:
            self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port, limit=1 << 22)
        self.writer.write(data)
        await self.writer.drain()

    def close(self, reset=True):
        """A reset leaves no socket in TIME_WAIT, of which a long run would have too many."""
        if self.writer and reset:
            with contextlib.suppress(OSError):
                link = self.writer.get_extra_info("socket")
                link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        if self.writer:
            self.writer.transport.abort()
        self.writer = None

    async def expect(self, statuses, case=None):
        first, *lines = (await self.reader.readuntil(b"\r\n\r\n")).decode().lower().strip().split("\r\n")
        status, headers = int(first.split()[1]), dict(line.split(": ", 1) for line in lines)
        body = await self.reader.readexactly(int(headers["content-length"]))
        if status == 200:
            is_intended = status in statuses and body == case.first_answer
        else:
            is_problem = headers["content-type"] == "application/problem+json"
            is_intended = is_problem and (status in statuses or (status == 503 and "retry-after" in headers))
        if not is_intended:
            raise WrongAnswer(f"{status} {body[:200]!r}")
        # A new connection spares the client the second that the server would make it sit out.
        if status == 503 or headers.get("connection") == "close":
            self.close()
        return status

    async def good(self, case):
        body, extra = case.body()
        await self.send(head(case.path, len(body), extra) + body)
        return await self.expect({200}, case)

    async def chunked(self, case):
        cut = self.rng.randrange(1, len(case.file))
        pieces = (case.file[:cut], case.file[cut:], b"")
        await self.send(head(case.path, None) + b"".join(b"%x\r\n%s\r\n" % (len(p), p) for p in pieces))
        return await self.expect({200}, case)

    async def damaged(self, case):
        body = case.file[: self.rng.randrange(1, len(case.file) * 3 // 4)]
        await self.send(head(case.path, len(body)) + body)
        # The first few letters of a signature pass for a file name sent without curl's @.
        return await self.expect({415, 422} if len(body) > 8 else {400, 415, 422})

    async def misspelt(self, case):
        await self.send(head("/v1/filter/blurr:2", len(case.file)) + case.file)
        return await self.expect({400})

    async def oversized(self, case):
        path, body, length = self.rng.choice(
            [
                (case.path, case.file, (MAX_BODY_MB << 20) + 1),
                (case.path, HUGE_IMAGE, len(HUGE_IMAGE)),
                ("/v1/filter/resize:9000x9000", case.file, len(case.file)),
            ]
        )
        await self.send(head(path, length) + body)
        return await self.expect({413})

    async def abandoned(self, case):
        request = head(case.path, len(case.file)) + case.file
        await self.send(request[: self.rng.choice([30, len(request) // 2, len(request), len(request)])])
        self.close(reset=self.rng.random() < 0.5)
        return "left"

    async def trickling(self, case):
        await self.send(head(case.path, len(case.file)))
        answer = asyncio.ensure_future(self.expect({408}))
        while not (await asyncio.wait([answer], timeout=0.3))[0]:
            self.writer.write(b"x")
        return answer.result()


async def attempt(client, kind, case, tally):
    try:
        outcome = await asyncio.wait_for(getattr(client, kind)(case), 120)
    except (WrongAnswer, OSError, EOFError, asyncio.TimeoutError) as error:
        outcome = f"FAILED {case.path}: {error!r}"[:300]
        client.close()
    tally[kind, outcome] += 1
    return outcome


async def run_client(port, cases, count, rng, tally):
    """Tricklers wait on connections of their own, so that they take nothing from the load."""
    client, tricklers, usual_seconds = Client(port, rng), [], 0.1
    kinds = rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=count)
    for kind, case in zip(kinds, rng.choices(cases, [case.weight for case in cases], k=count), strict=True):
        if kind == "trickling":
            tricklers.append(asyncio.ensure_future(attempt(Client(port, rng), kind, case, tally)))
            continue
        start = time.monotonic()
        outcome = await attempt(client, kind, case, tally)
        if outcome == 200:
            usual_seconds += (time.monotonic() - start - usual_seconds) / 8
        elif outcome == 503:  # Or the refused would spend all their requests while the others wait.
            await asyncio.sleep(usual_seconds)
    client.close()
    await asyncio.gather(*tricklers)


def run_clients(port, cases, counts, seed):
    """Returns how often each (kind, outcome) came about."""
    tally = Counter()

    async def run_all():
        rngs = [random.Random(f"{seed}/{index}") for index in range(len(counts))]
        await asyncio.gather(
            *(run_client(port, cases, *pair, tally) for pair in zip(counts, rngs, strict=True))
        )

    asyncio.run(run_all())
    return tally
