"""Schemathesis, on the service's own description of itself."""

import asyncio

import schemathesis
from hypothesis import HealthCheck, given, settings

from tests.im_service.scenes import handed_off, teach

EXAMPLES = 12


async def test_no_request_causes_a_server_error_or_a_refusal_without_a_reason(live, on_both_databases):
    await teach(live, "Do you ship abroad?", "Yes.")
    customer, staff = (await handed_off(live)).rest, await live.staff()
    described = (await live.http.get("/openapi.json")).json()
    faults, sent = {}, []

    def fuzz(operation):
        token = staff.token if operation.path.startswith("/admin") else customer.token
        modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

        @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
        @given(modes[0] | modes[1])
        def call(case):
            response = case.call(
                base_url=live.url, headers={"Authorization": f"Bearer {token}"}, proxies={"http": ""}
            )
            sent.append(operation.label)
            is_json = "json" in response.headers.get("content-type", [""])[0]
            body = response.json() if is_json else {}
            code = body.get("code", 0) if isinstance(body, dict) else 0
            if (
                code >= 500
                or response.status_code >= 500
                or ((code or response.status_code >= 400) and not body.get("msg"))
            ):
                faults[operation.label] = case.as_curl_command()[:400]

        call()

    def fuzz_all():
        operations = [
            result.ok() for result in schemathesis.openapi.from_dict(described).get_all_operations()
        ]
        for operation in operations:
            fuzz(operation)
        return len(operations)

    assert await asyncio.to_thread(fuzz_all) == len(set(sent)) > 100
    assert not faults
