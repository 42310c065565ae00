"""The page. The browser holds a visitor's work, and `replies.reply` answers questions about it."""
