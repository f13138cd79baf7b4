<?php
// Usage: php call.php URL KEY JSON
[, $url, $key, $json] = $argv;
$at = parse_url($url);
$database = new PDO("pgsql:host=$at[host];port=$at[port];dbname=" . substr($at['path'], 1), $at['user'], $at['pass']);
$database->prepare("SELECT outbox.enqueue(?, 'posts', ?::text::jsonb), outbox.remember(?, ?::text::jsonb)")
    ->execute([$key, $json, $key, $json]);
