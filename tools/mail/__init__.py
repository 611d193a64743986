"""Writing an email and handing it to an SMTP server."""
