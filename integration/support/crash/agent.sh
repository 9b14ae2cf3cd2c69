#!/bin/sh
# A fake agent, in shell because hundreds of them are started. Arguments: a folder, a conversation id, and "stubborn"
# for a daemon that ignores SIGTERM. Each input line is a JSON string of a verb and a word.
#
# Its record is the file "ledger" in that folder, with one line for each thing that it heard or did.
folder=$1 conversation=$2

(
  [ "$3" = stubborn ] && trap '' TERM
  setsid sleep 600 </dev/null >/dev/null 2>&1 &
)

next() { IFS='" ' read -r _ verb word _ || exit 0; }
emit() { printf '{"type":"%s",%s}\n' "$1" "$2"; }
record() { echo "$conversation $1 $2" >>"$folder/ledger"; }
delta() { emit text.delta "\"messageId\":\"$1\",\"text\":\"$2\""; }
whole() { emit message.completed "\"messageId\":\"$1\",\"text\":\"$2\""; }

# Answers with the words that it has heard in this conversation.
recall() {
  memory=
  while read -r id deed what; do
    [ "$id $deed" = "$conversation heard" ] && memory="$memory$what "
  done <"$folder/ledger"
  delta memory "$memory"
  whole memory "$memory"
  emit done "\"status\":\"completed\",\"text\":\"$memory\""
}

# Runs a tool that needs an approval, and takes steers while it waits. "big" makes the tool's output slow to store.
act() {
  tool='"toolCallId":"tool-'$2'"'
  emit tool.started "$tool"',"name":"shell","kind":"command"'
  [ "$1" = big ] && printf '{"type":"tool.output.delta",%s,"text":"%02000000d"}\n' "$tool" 0
  sleep 0.005
  emit ask "\"command\":\"run $2\""
  while next && [ "$verb" = steer ]; do
    record heard "$word"
    sleep 0.005
    emit steered '"delivery":"injected"'
  done
  case $verb in
    allow) record ran "$2" && emit tool.completed "$tool"',"status":"completed"' ;;
    deny) emit tool.completed "$tool"',"status":"denied"' ;;
    cancel) emit tool.completed "$tool"',"status":"interrupted"' && emit done '"status":"interrupted"' && return ;;
  esac
  recall
}

emit session.bound "\"agentSessionId\":\"$conversation\",\"resumable\":true"
while next; do
  case $verb in
    recall) record heard "$word" && recall ;;
    work | big)
      record heard "$word"
      for piece in a b c; do delta plan $piece && sleep 0.003; done
      whole plan abc
      act "$verb" "$word"
      ;;
    told) record told "$word" && act told "$word" ;;
    steer) emit steered '"delivery":"rejected"' ;;
  esac
done
