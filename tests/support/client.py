"""The REST API, as a program with a key uses it."""

import httpx2


class Client:
    def __init__(self, url, key, **options):
        headers = {"Authorization": f"Bearer {key}"}
        self.http = httpx2.Client(base_url=f"{url}/api", headers=headers, timeout=60, trust_env=False, **options)

    def ok(self, method, path, **options):
        response = self.http.request(method, path, **options)
        assert response.status_code == 200, response.text
        return response.json()

    def publish(self, bundle):
        return self.ok("POST", "/bundles?publish=true", json=bundle)["workflows"][0]["slug"]

    def draft(self, bundle):
        return self.ok("POST", "/bundles", json=bundle)["workflows"][0]["slug"]

    def try_to_start(self, slug, message="Hello.", wait=30, headers=None, **fields):
        body = {"message": message, "user": {"id": f"customer-of-{slug}"}, **fields}
        return self.http.post(f"/workflows/{slug}/runs?wait={wait}", json=body, headers=headers)

    def run(self, slug, *args, **fields):
        response = self.try_to_start(slug, *args, **fields)
        assert response.status_code == 200, response.text
        return response.json() | {"slug": slug}

    def reply(self, run, message="And then?", **fields):
        return self.run(run["slug"], message, conversation_id=run["conversation_id"], **fields)

    def at_rest(self, run):
        return run | self.ok("GET", f"/runs/{run['id']}?wait=40")

    def try_to_decide(self, run, decision, number=0):
        body = {"id": run["pending"][number]["id"], "decision": decision}
        return self.http.post(f"/runs/{run['id']}/decisions", json=body)

    def decide(self, run, decision, number=0):
        response = self.try_to_decide(run, decision, number)
        assert response.status_code == 200, response.text
        return self.at_rest(run)

    def cancel(self, run, wait=30):
        return run | self.ok("POST", f"/runs/{run['id']}/cancel?wait={wait}")

    def steps(self, run):
        return self.ok("GET", f"/runs/{run['id']}/steps")

    def follow(self, run, after=""):
        with self.http.stream("GET", f"/runs/{run['id']}/events", headers={"Last-Event-ID": after}) as response:
            for event in httpx2.EventSource(response):
                yield event.json() | {"event_id": event.id}

    def events(self, run, after=""):
        return list(self.follow(run, after))
