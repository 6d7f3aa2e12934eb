from django.http import JsonResponse
from django.urls import include, path
from wagtail.models import Page


def search(request):
    found = Page.objects.live().search(request.GET["query"])
    return JsonResponse({"count": found.count(), "titles": [page.title for page in found[:10]]})


urlpatterns = [path("admin/", include("wagtail.admin.urls")), path("search/", search), path("", include("wagtail.urls"))]
