<?php
// A forum on MariaDB, with its rate counters in memcached.

function database(): mysqli
{
    $db = mysqli_init();
    $db->options(MYSQLI_OPT_CONNECT_TIMEOUT, 3);
    $db->options(MYSQLI_OPT_READ_TIMEOUT, 4);
    $db->real_connect('127.0.0.1', 'forum', 'tulip', 'forum');
    return $db;
}

function count_visit(): void
{
    $cache = new Memcached();
    $cache->setOption(Memcached::OPT_POLL_TIMEOUT, 2000);
    $cache->addServer('127.0.0.1', 11211);
    if (!$cache->set('visit:' . $_SERVER['REMOTE_ADDR'], time())) {
        throw new RuntimeException('memcached 127.0.0.1:11211: ' . $cache->getResultMessage());
    }
}

function show_thread(int $id): void
{
    count_visit();
    echo database()->query("SELECT title FROM threads WHERE id = $id")->fetch_row()[0];
    if ($id % 6 === 0) {
        echo strlen(null);
    }
}

function reply(int $id): void
{
    database()->query("INSERT INTO posts (thread, body) VALUES ($id, REPEAT('x', 6000))");
}

$id = (int) ($_GET['id'] ?? 0);
match ($_GET['do'] ?? '') {
    'thread' => show_thread($id),
    'reply' => reply($id),
    'search' => usleep(900000),
    'sitemap' => build_sitemap(),
};
