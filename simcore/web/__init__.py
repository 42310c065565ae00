"""The page, for `simcore app` and for the static site.

The browser (page/) holds the visitor's work. It sends that work with a question, as JSON, to
`replies.reply`, which keeps no state and gives back HTML, a form's description or a file.
`server` calls it on this computer, and `site` packs it to run in the browser under Pyodide.
"""
