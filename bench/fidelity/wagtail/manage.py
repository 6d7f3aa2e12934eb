"""A blog on Wagtail. The database is the one that DATABASE_URL names."""
import os
import sys
from urllib.parse import urlparse

from django.conf import settings
from django.core.management import execute_from_command_line

url = urlparse(os.environ["DATABASE_URL"])
if url.scheme.startswith("postgres"):
    database = {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": url.path[1:],
        "USER": url.username,
        "PASSWORD": url.password,
        "HOST": url.hostname,
        "PORT": url.port,
    }
else:
    database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": url.path,
        "OPTIONS": {"init_command": "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL"},
    }

settings.configure(
    SECRET_KEY="a benchmark",
    ALLOWED_HOSTS=["*"],
    ROOT_URLCONF="blog.urls",
    DATABASES={"default": {**database, "CONN_MAX_AGE": None}},
    INSTALLED_APPS=["blog", "taggit", "wagtail"]
    + [f"wagtail.{app}" for app in "admin users images documents snippets sites search contrib.redirects".split()]
    + [f"django.contrib.{app}" for app in "auth contenttypes sessions messages staticfiles postgres".split()],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": ["django.template.context_processors.request"]},
        }
    ],
    STATIC_URL="/static/",
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    WAGTAIL_SITE_NAME="Blog",
    WAGTAILADMIN_BASE_URL="http://localhost",
    WAGTAIL_ENABLE_UPDATE_CHECK=False,
)

if __name__ == "__main__":
    execute_from_command_line(sys.argv)
