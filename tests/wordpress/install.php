<?php
// Installs the site with /%postname%/ links, and prints each user's application password as a JSON object.
define('WP_INSTALLING', true);
require __DIR__ . '/load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

wp_install('Test', 'admin', 'admin@outbox.test', false);
$wp_rewrite->set_permalink_structure('/%postname%/');
$wp_rewrite->flush_rules(false);

$passwords = [];
foreach (['editor', 'author'] as $role) {
    $user = wp_insert_user(['user_login' => $role, 'user_pass' => wp_generate_password(), 'role' => $role]);
    $passwords[$role] = WP_Application_Passwords::create_new_application_password($user, ['name' => 'test'])[0];
}
echo json_encode($passwords);
