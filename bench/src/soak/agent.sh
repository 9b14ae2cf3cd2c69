#!/bin/sh
# Speaks Claude Code's protocol in about a megabyte, so that hundreds fit. A prompt is a verb and a token to answer with.

# Sets $value to what follows $1 in the line, up to a character of $2. It starts no process.
field() { value=${line#*"$1"}; value=${value%%[$2]*}; }
print() { printf '{"type":%s}\n' "$@"; }

say() {
  count=$((count + 1))
  print '"stream_event","event":{"type":"message_start","message":{"id":"'"$uuid-$count"'"}}' \
    '"stream_event","event":{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}' \
    '"stream_event","event":{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"'"$1"'"}}' \
    '"assistant","message":{"id":"'"$uuid-$count"'","content":[{"type":"text","text":"'"$1"'"}]}'
}

finish() { print '"result",'"$1"',"user_message_uuids":['"$open"']'; open=; }
answer() { say "$1"; finish '"subtype":"success","is_error":false,"terminal_reason":"completed","result":"'"$1"'"'; }

prompted() {
  field '"uuid":"' '"'; uuid=$value
  field '"text":"' '"'; verb=${value% *} token=${value#* }
  [ "$open" ] || print '"system","subtype":"init"'
  open=${open:+$open,}\"$uuid\"
  print '"command_lifecycle","state":"started","command_uuid":"'"$uuid"'"'
  case $verb in
    say) answer "$token" ;;
    hold) say working ;;
    ask)
      print '"assistant","message":{"id":"'"$uuid"'","content":[{"type":"tool_use","id":"'"$uuid"'","name":"WebSearch","input":{"query":"q"}}]}' \
        '"control_request","request_id":"'"$uuid"'","request":{"subtype":"can_use_tool","tool_name":"WebSearch","tool_use_id":"'"$uuid"'","input":{"query":"q"}}' ;;
    # The child outlives the agent, and names the soak's folder so that it can be found.
    crash) tail -f "$0" >/dev/null 2>&1 & say dying; printf '{"type":"resu'; kill -9 $$ ;;
  esac
}

open= count=0
while IFS= read -r line; do
  case $line in
    *'"type":"user"'*) prompted ;;
    *'"type":"control_response"'*)
      [ "$open" ] || continue
      field '"behavior":"' '"'
      print '"user","message":{"content":[{"type":"tool_result","tool_use_id":"'"$uuid"'","content":"done"}]}'
      answer "$value $token" ;;
    *'"type":"control_request"'*)
      field '"request_id":' ',}'
      print '"control_response","response":{"subtype":"success","request_id":'"$value"',"response":{"settings_applied":true,"sandbox_enabled":true,"current_permission_mode":"default"}}'
      case $line in *'"subtype":"interrupt"'*)
        [ -z "$open" ] || finish '"subtype":"error_during_execution","is_error":true,"terminal_reason":"aborted_streaming"'
      esac ;;
  esac
done
