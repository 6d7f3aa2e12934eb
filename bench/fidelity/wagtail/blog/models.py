from django.db import models
from wagtail.models import Page
from wagtail.search import index


class Section(Page):
    template = "blog/page.html"

    def listed(self):
        return Article.objects.child_of(self).live().order_by("-first_published_at")[:20]


class Article(Page):
    template = "blog/page.html"
    body = models.TextField()
    search_fields = Page.search_fields + [index.SearchField("body")]
    content_panels = Page.content_panels + ["body"]
