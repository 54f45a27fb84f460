# A sandbox may decode a command's output, merge its errors in or cut it, so it travels as counted lines of ASCII.
packed() { if have gzip; then gzip -c; else cat; fi; }
armored() {
  if have base64; then echo "guarded-edits begin base64"; else echo "guarded-edits begin hex"; fi
  if have base64; then base64; else od -An -v -tx1; fi | awk '{ print } END { print "guarded-edits end", NR }'
}
