"""What a host's server does to sign its user in to a chat."""

import time

import jwt

SECRET = "only a test signs with these 32+ characters"


def with_sign_in(staff, bundle, **chat):
    staff.admin.ok("PUT", "/secrets/CHAT_SECRET", {"value": SECRET})
    bundle["workflows"][0]["chat"] = {"signing_secret": "CHAT_SECRET", **chat}
    return bundle


def identity(slug, sub="u1", *, lasts=300, secret=SECRET, algorithm="HS256", **claims):
    given = {"sub": sub, "aud": slug, "exp": int(time.time()) + lasts, **claims}
    return jwt.encode({name: value for name, value in given.items() if value is not None}, secret, algorithm)
