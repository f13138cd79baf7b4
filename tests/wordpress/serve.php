<?php
// For PHP's own web server: hands every request to the REST API, as the rewrite rules of a real server would.
$_SERVER['SCRIPT_NAME'] = $_SERVER['PHP_SELF'] = '/index.php';
unset($_SERVER['PATH_INFO']);
require __DIR__ . '/load.php';
wp();
