#!/bin/sh
# Greets as Claude Code, Codex or an ACP agent. At the prompt it plays the file $TRANSCRIPT, with the request's id for
# "@id", and exits. A shell starts fast enough to give every case a process and real pipes.

[ "$1" != --version ] || exit 0
reply() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }

while IFS= read -r line; do
  id=${line#*id\":}; id=${id%%[,\}]*}
  case $line in
    *'"turn/start"'* | *'"session/prompt"'* | *'"type":"user"'* | *'"type":"turn"'*)
      LC_ALL=C exec sed "s/\"@id\"/$id/" "$TRANSCRIPT" ;;
    *'"control_request"'*)
      printf '{"type":"control_response","response":{"subtype":"success","request_id":%s,"response":%s}}\n' "$id" \
        '{"settings_applied":true,"sandbox_enabled":true,"current_permission_mode":"default"}' ;;
    *'"initialize"'*) reply '{"protocolVersion":1}' ;;
    *'"config/read"'*) reply '{"config":{},"layers":[]}' ;;
    *'"command/exec"'*) reply '{"exitCode":0,"stderr":""}' ;;
    *'"session/new"'*) reply '{"sessionId":"s"}' ;;
    *'"thread/start"'*)
      reply '{"thread":{"id":"main"},"cwd":"'"$PWD"'","model":"m","approvalsReviewer":"user","sandbox":{"type":"readOnly","networkAccess":false}}' ;;
  esac
done
