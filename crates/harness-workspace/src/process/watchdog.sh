# Ends the host's commands when its end of this script's stdin closes, however the host ended.
# $1 is the variable that marks their processes. Each line of input is a verb and a number.
trap '' HUP INT TERM

marked() {
  if [ -r /proc/self/environ ]; then
    grep -lsF "$1" /proc/[0-9]*/environ | cut -d/ -f3
  else
    ps -axEww -o pid=,command= | mark=$1 awk 'index($0, ENVIRON["mark"]) && $2 != "awk" { print $1 }'
  fi
}

# A process can fork while it is being found, so this looks again. The group that it leads goes with it, because the
# host may have died before it could name that group.
kill_marked() {
  for _ in 1 2 3 4 5; do
    found=$(marked "$1")
    [ -n "$found" ] || return
    for pid in $found; do kill -s KILL -- "-$pid" "$pid"; done
  done
}

groups=' '
while read -r verb number; do
  case $verb in
    watch) groups="$groups$number " ;;
    forget) case $groups in *" $number "*) groups="${groups%% $number *} ${groups#* $number }" ;; esac ;;
    kill) kill_marked "$1=$number." ;;
  esac
done
for group in $groups; do kill -s KILL -- "-$group"; done
kill_marked "$1="
