"""The Inbox screen: the list of what waits for staff, and a conversation as staff see it."""
