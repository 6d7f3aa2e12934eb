"""`visit.py fill` writes the pages. `visit.py REQUESTS WORKERS EDIT_SHARE` sends seeded requests, and prints how many failed."""
import multiprocessing
import random
import sys
import time

import django
import manage  # noqa: F401

django.setup()

from blog.models import Article, Section
from django.contrib.auth.models import User
from django.db import OperationalError, connections, transaction
from django.test import Client
from django.utils import timezone
from wagtail.models import Site

SECTIONS, ARTICLES = 5, 100
SYLLABLES = [first + second for first in "bdklmnprst" for second in "aeiou"]
WORDS = [first + second + "n" for first in SYLLABLES for second in SYLLABLES]


def prose(draws, words):
    return " ".join(WORDS[int(len(WORDS) * draws.random() ** 3)] for _ in range(words))


@transaction.atomic
def fill():
    draws = random.Random(1)
    User.objects.create_superuser("editor")
    for number in range(SECTIONS):
        section = Site.objects.get().root_page.add_child(instance=Section(title=f"Section {number}"))
        for place in range(ARTICLES):
            fields = {"slug": f"article-{place}", "body": prose(draws, 150), "first_published_at": timezone.now()}
            section.add_child(instance=Article(title=prose(draws, 5), **fields))


def visit(seed, requests, edit_share):
    draws = random.Random(seed)
    reader, editor = Client(), Client()
    editor.force_login(User.objects.get())
    articles = list(Article.objects.order_by("id").values_list("id", "slug"))
    failed = 0
    for _ in range(requests):
        kind, section = draws.random(), f"/section-{draws.randrange(SECTIONS)}/"
        try:
            if kind < edit_share:
                key, slug = draws.choice(articles)
                form = {"title": prose(draws, 5), "slug": slug, "body": prose(draws, 150), "action-publish": "1"}
                assert editor.post(f"/admin/pages/{key}/edit/", form).status_code == 302
            elif kind < edit_share + 0.07:
                assert reader.get("/search/", {"query": prose(draws, 1)}).status_code == 200
            else:
                page = "" if kind > 0.8 else f"article-{int(ARTICLES * draws.random() ** 2)}/"
                assert reader.get(section + page).status_code == 200
        except OperationalError:
            failed += 1
    return failed


if sys.argv[1] == "fill":
    fill()
else:
    requests, workers, edit_share = int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3])
    connections.close_all()
    start = time.perf_counter()
    with multiprocessing.get_context("fork").Pool(workers) as pool:
        failures = pool.starmap(visit, [(seed, requests // workers, edit_share) for seed in range(workers)])
        pool.close()
        pool.join()
    print(f"failed: {sum(failures)}, seconds: {time.perf_counter() - start}")
