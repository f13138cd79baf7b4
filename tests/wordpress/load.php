<?php
// Loads Debian's WordPress as a private site in the folder SITE_FOLDER, whose MariaDB has its socket there. The
// site makes no request, sends no mail and runs no cron job.
$folder = getenv('SITE_FOLDER');
define('ABSPATH', '/usr/share/wordpress/');
define('WP_CONTENT_DIR', "$folder/content");
define('DB_HOST', "localhost:$folder/socket");
define('DB_NAME', 'wordpress');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', 'http://127.0.0.1');
define('WP_SITEURL', WP_HOME);
define('DISABLE_WP_CRON', true);
// Elsewhere, application passwords need TLS.
define('WP_ENVIRONMENT_TYPE', 'local');
$table_prefix = 'wp_';

require_once ABSPATH . 'wp-includes/plugin.php';
add_filter('pre_http_request', fn () => new WP_Error('offline', 'This site makes no requests.'));
add_filter('pre_wp_mail', '__return_true');
add_action('init', function () {
    $schema = ['type' => 'string', 'maxLength' => 5];
    register_post_meta('post', 'code', ['single' => true, 'show_in_rest' => ['schema' => $schema]]);
});

require ABSPATH . 'wp-settings.php';
