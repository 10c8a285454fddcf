"""The browser app: a view over `workflow`.

`server` and `guard` let one user in. Each browser tab has a `workspace`, with its `uploads` and a `study`
for each model, which `page` and its `steps` draw.
"""
