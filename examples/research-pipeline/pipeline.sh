#!/bin/bash
# Researches a topic, writes a post, publishes it and announces its URL. Kill it anywhere and run it again.
# Usage: pipeline.sh SLUG TOPIC ADDRESS
set -euo pipefail

usage='usage: pipeline.sh SLUG TOPIC ADDRESS'
slug=${1:?$usage} topic=${2:?$usage} address=${3:?$usage}
run="article-$slug-$(date -u +%s)-$$"

# stage NAME PROMPT: prints the model's answer, or the one that an earlier run stored.
stage() {
  outbox step "article-$slug-$1" --run "$run" --lease "${LEASE:-60s}" -- "${MODEL:-echo}" "$2"
}

notes=$(stage research "Research: $topic")
outline=$(stage outline "Outline: $notes")
draft=$(stage draft "Draft: $outline")
checked=$(stage check "Check the facts: $draft")
final=$(stage polish "Polish: $checked")

jq -n --arg slug "$slug" --arg title "$topic" --arg text "$final" '{slug: $slug, title: $title, text: $text}' |
  outbox enqueue "publish-$slug" posts --run "$run" --payload -

bind=$(jq -n --arg key "publish-$slug" '{link: {key: $key, pointer: "/body/url"}}')
jq -n --arg to "$address" --arg title "$topic" '{to: $to, subject: "New: \($title)", text: "Read it at {{link}}"}' |
  outbox enqueue "announce-$slug" email --run "$run" --bind "$bind" --payload -
